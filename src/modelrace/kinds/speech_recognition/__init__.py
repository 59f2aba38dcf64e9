"""Speech to text, with an encoder-decoder such as Whisper or a CTC model such as wav2vec2."""
