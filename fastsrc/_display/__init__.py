"""What tables and pictures share."""
