"""The shell's side of tdsim/classroom: it reads lessons, steps through them and records them."""
