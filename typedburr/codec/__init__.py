"""Values as JSON data, and back."""
