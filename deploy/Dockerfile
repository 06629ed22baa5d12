# From the repository's root: docker build --file deploy/Dockerfile --tag epidash .
FROM python:3.11-slim

# Mounted and not copied, so that a private file left in data/ stays out of the image.
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/requirements.txt '/source[postgres]' \
    && useradd --create-home epidash \
    && install --directory --owner epidash --mode 700 /data

USER epidash
ENV EPIDASH_DATA_DIR=/data
VOLUME /data
EXPOSE 8501
# Without the sign-in settings this exits, and says why.
CMD ["epidash", "--no-browser", "--address", "0.0.0.0"]
