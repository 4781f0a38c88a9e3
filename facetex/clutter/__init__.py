"""Find what covers a face (section 6.4): solid things, glasses and facial hair."""
