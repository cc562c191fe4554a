"""Cases, questions and their history, as several people work on them at once."""
