"""What every job learns with: options, held-out scores, calibration, metrics and the SVM solver."""
