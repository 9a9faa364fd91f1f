"""What the gas search and the segmenters both need: settings, errors and process start-up."""
