"""Files and options as users give them: text, names, configurations and atomic writes."""
