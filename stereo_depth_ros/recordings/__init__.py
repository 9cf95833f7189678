"""Bags, folders, video and data sets in; bags, images, clouds and reports out."""
