"""Files, arrays and video, as upright 8-bit pixels."""
