"""A finder, a standby and three workers on a real broker; see docs/scaling.md."""
