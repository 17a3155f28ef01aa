"""What a finished run is, and what a program must offer. No module here knows how runs are made."""
