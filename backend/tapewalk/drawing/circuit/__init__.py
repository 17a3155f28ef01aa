"""The circuit style: small operators on wires, with the value above and the gradient below.

compose ─▶ cells ─▶ layout ─▶ wires ─▶ svg
"""
