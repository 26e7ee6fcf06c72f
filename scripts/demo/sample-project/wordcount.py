import sys
from collections import Counter
from pathlib import Path


def count(text):
    return Counter(text.split())


if __name__ == "__main__":
    for word, times in count(Path(sys.argv[1]).read_text()).most_common(5):
        print(f"{times:4} {word}")
