"""Item response models: calibration, linking and scoring."""
