"""What leaves a journal as a file: the HTML report and the exports."""
