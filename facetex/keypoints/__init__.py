"""The keypoint paper: a damaged face rebuilt from SIFT matches with many synthetic faces."""
