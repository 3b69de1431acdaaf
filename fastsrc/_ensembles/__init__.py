"""The methods that choose among other methods, or weigh them, by held-out labels."""
