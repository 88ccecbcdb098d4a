"""The formats of annotation tools. Each gives a `Drawing` for each image and rater."""
