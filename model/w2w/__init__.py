"""W2W (Le et al. 2019): to whom is a line? Its cells, and the `live` and `paper` presets."""
