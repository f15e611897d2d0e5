"""Where theses come from: research, discovery and the muse."""
