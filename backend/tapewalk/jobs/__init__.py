"""One plain function for each route: it takes a request and the limits, and gives the reply."""
