"""What is sent on, and said to the user, in place of a copy request."""
