"""What a method is fitted to, and what it is then asked to score."""
