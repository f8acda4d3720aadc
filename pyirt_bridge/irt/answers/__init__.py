"""From the user's table to coded answers."""
