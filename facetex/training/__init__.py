"""Making the network's weights. Only this package imports torch; `train.train` is its entry."""
