"""Fine-tune a text model as a user would: three epochs at a rate of 1e-4, in batches of 32. Print the result as JSON.

python text_plain.py FOLDER TASK MODEL
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from suite_fit import error

EPOCHS, RATE, BATCH, MOST_TOKENS = 3, 1e-4, 32, 128


def main(folder, task, name):
    train, test = (pd.read_csv(Path(folder, f"{split}.csv")) for split in ("train", "test"))
    columns = [column for column in train.select_dtypes("str") if train[column].nunique() > len(train) / 3]
    started = time.perf_counter()
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(0)
    codes, classes = pd.factorize(train["label"])
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(classes)).train()

    def tokens(rows):
        texts = rows[columns].fillna("").agg(" ".join, axis=1).tolist()
        return tokenizer(texts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")

    batches = [rows.numpy() for _ in range(EPOCHS) for rows in torch.randperm(len(train)).split(BATCH)]
    optimiser = torch.optim.AdamW(model.parameters(), RATE)
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
    for rows in batches:
        model(**tokens(train.iloc[rows]), labels=torch.tensor(codes[rows])).loss.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    seconds = time.perf_counter() - started
    with torch.inference_mode():
        logits = torch.cat([model.eval()(**tokens(test[at : at + 64])).logits for at in range(0, len(test), 64)])
    answers = pd.DataFrame(logits.softmax(dim=1).numpy(), columns=classes)
    print(json.dumps({"error": error(task, test["label"], answers), "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
