"""What the folder and git sources share: pages that are files in a tree."""
