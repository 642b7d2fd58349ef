"""The default detector: a tiny network proposes boxes, and a small one verifies them."""
