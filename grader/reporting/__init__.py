"""From results to what people read: the terminal, sheets, pages, PDFs and the student kit."""
