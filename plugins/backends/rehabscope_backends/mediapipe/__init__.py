"""Google's `mediapipe` package. `worker.py` and `bundler.py` are programs for its environment, never imported here."""
