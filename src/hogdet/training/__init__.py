"""From labelled images to a model: plan, sample, fit, mine, verify, calibrate."""
