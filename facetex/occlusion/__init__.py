"""Find what covers or damages a face (section 6.4), and inpaint it."""
