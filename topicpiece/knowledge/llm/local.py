"""A language model from the hub or a folder, run in this process."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import torch

from topicpiece.knowledge.llm.prompt import Messages, Refused, finished_lines
from topicpiece.support.devices import gpu_memory, is_out_of_memory
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled
from topicpiece.text.embeddings import loading_bars

_NEW_TOKENS = 80


class Local:
    def __init__(self, model: str, device: torch.device) -> None:
        folder = expanded(model)
        self._device = device
        self.address = str(folder.resolve()) if folder.is_dir() else model
        # A run gets published, and its author's home folder should not.
        self.name = folder.resolve().name if folder.is_dir() else model
        self.destination = f"{self.name}, which runs on this machine: no text leaves it"

    @gpu_memory("asking the language model", "A smaller language model needs less.")
    def reply(self, messages: Messages) -> str:
        tokenizer, model = self._loaded
        heading = messages[1]["content"].partition(" ")[0]  # of the example's reply
        if tokenizer.chat_template:
            options = {"add_generation_prompt": True, "enable_thinking": False}
            text = tokenizer.apply_chat_template(messages, tokenize=False, **options)
        else:
            text = "\n".join([*(message["content"] for message in messages), heading])
        plain = not tokenizer.chat_template
        given = tokenizer(text, add_special_tokens=plain, return_tensors="pt", verbose=False)
        ids = given["input_ids"].to(self._device)
        if room := getattr(model.config, "max_position_embeddings", None):
            ids = ids[:, _NEW_TOKENS - room :]  # the topic's words come last
        limits = {"max_new_tokens": _NEW_TOKENS, "pad_token_id": tokenizer.eos_token_id}
        made = model.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, **limits)
        start = 0 if model.config.is_encoder_decoder else ids.shape[1]
        reply = str(tokenizer.decode(made[0, start:], skip_special_tokens=True))
        reply = f"{heading} {reply}" if plain else reply
        if made.shape[1] - start >= _NEW_TOKENS and not (reply := finished_lines(reply)):
            raise Refused(f"Its reply was cut off after {_NEW_TOKENS} tokens. Try another model.")
        return reply

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers  # slow to import

        safe: dict[str, Any] = {"trust_remote_code": False}
        try:
            with loading_bars():
                config = transformers.AutoConfig.from_pretrained(self.address, **safe)
                kind: Any = transformers.AutoModelForCausalLM
                if config.is_encoder_decoder:
                    kind = transformers.AutoModelForSeq2SeqLM
                # Many CPUs are several times slower in the half precision that models come in.
                dtype = torch.float32 if self._device.type == "cpu" else "auto"
                model = kind.from_pretrained(self.address, dtype=dtype, **safe)
                tokenizer = transformers.AutoTokenizer.from_pretrained(self.address, **safe)
            return tokenizer, model.to(self._device)
        except Exception as error:  # the hub client raises from several unrelated families
            if is_out_of_memory(error):
                raise
            raise InputError(
                f"Could not load the language model {self.name!r}. Check the network, and the hub "
                f"id or folder. A model that a server runs needs {spelled('llm_url')} too."
            ) from error
