"""From one format to another, through the model, with every loss named."""
