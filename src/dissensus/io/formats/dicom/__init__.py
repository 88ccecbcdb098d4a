"""DICOM: series of images, segmentations (SEG) and RT structure sets. Nothing about a patient is kept."""
