- insert:
    - id: turnback
      name: dsh-turnback
