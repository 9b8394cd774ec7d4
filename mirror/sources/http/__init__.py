"""Any web page as a source."""
