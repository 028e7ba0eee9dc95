"""Who is there: hosts, and the places that name them."""
