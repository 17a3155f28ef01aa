"""The shapes of the API's replies. Plain dicts, so that building one costs nothing extra."""
