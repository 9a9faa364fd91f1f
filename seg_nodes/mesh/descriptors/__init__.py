"""What the classifier sees of each patch."""
