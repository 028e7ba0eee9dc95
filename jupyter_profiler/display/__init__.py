"""Results for people to look at: the data behind the views, notebook outputs and the HTML file."""
