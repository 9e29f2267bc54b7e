"""Reading what users type and save: text in any encoding, names and configurations."""
