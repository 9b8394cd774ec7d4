"""Wiki to memory and back."""
