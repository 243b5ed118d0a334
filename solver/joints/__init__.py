"""One file per joint. Each is a record that lists its rows; `coordinates` measures them."""
