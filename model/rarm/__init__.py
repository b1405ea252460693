"""RARM (Zhu et al. 2023): is a line noise? Its cells, and the `live` and `paper` presets."""
