"""The agent: a small server in the training process, and the connection that captures from it.

The server's side needs only the standard library, so it loads nothing that the job might want another way.
"""
