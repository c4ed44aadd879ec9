"""Files to text, and text to tokens."""
