"""What a model call sent and got back, rebuilt from the transcript, so that its step need keep no copy."""

from naturali.agents.chat import Json
from naturali.turns.driving import gemini
from naturali.turns.messages import Message, build_prompt
from naturali.turns.models import Step, Transcript


def mark_sent(transcript: Transcript, *, to_gemini: bool) -> Json:
    """A transcript is only added to, so two lengths say exactly what it held now. The step keeps them."""
    return {
        "outputs": len(transcript.output),
        "instructions": len(transcript.instructions),
        "gemini": to_gemini,
    }


def prompt_at(transcript: Transcript, input: list[Message], sent: Json) -> list[Message]:
    instructions = transcript.instructions[: sent["instructions"]]
    messages = build_prompt(input, instructions, transcript.context)
    messages += transcript.output[: sent["outputs"]]
    if sent["gemini"]:
        return gemini.adapt(messages)
    return messages


def sent_prompt(step: Step) -> list[Message]:
    """The exact messages that a `turns.model` step sent."""
    transcript = step.generation.transcript
    sent = step.data["sent"]
    if "input" in sent:  # the caller has changed its prompt since
        return prompt_at(transcript, step.input, sent)
    return prompt_at(transcript, transcript.input, sent)


def received_message(step: Step) -> Message | None:
    """The message that a `turns.model` step got back."""
    output = step.generation.transcript.output
    position: int = step.data["sent"]["outputs"]
    if step.failed or position >= len(output):
        return None
    return output[position]
