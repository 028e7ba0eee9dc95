"""Protobuf messages built at run time, in private pools.

Generated code is tied to one protobuf version, and would clash with TensorFlow's own copy of these messages.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto


def build_messages(messages: Mapping[str, Mapping[str, tuple[int, str]]]) -> dict[str, Any]:
    """Classes from `{message: {field: (number, "[repeated |optional ]type")}}`, with proto3's rules."""
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto", package="schema", syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for field_name, (number, declaration) in fields.items():
            modifier, _, kind = declaration.rpartition(" ")
            label = _Field.LABEL_REPEATED if modifier == "repeated" else _Field.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            if kind in messages:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".schema.{kind}"
            else:
                field.type = getattr(_Field, f"TYPE_{kind.upper()}")
            if modifier == "optional":
                field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{field_name}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"schema.{name}"))
        for name in messages
    }
