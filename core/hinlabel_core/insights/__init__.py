"""What can be read from a classification: why an object has its class, what is typical, and what to label next."""
