"""The LightningModule, its batches and its callbacks."""
