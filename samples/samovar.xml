<?xml version="1.0" encoding="windows-1251"?>
<yml_catalog date="2026-01-15 09:00">
  <shop>
    <name>Самовар</name>
    <company>Самовар, г. Тула, Россия</company>
    <categories>
      <category id="1">Кухня</category>
      <category id="2" parentId="1">Чай</category>
      <category id="3" parentId="1">Посуда</category>
    </categories>
    <offers>
      <offer id="11" available="true">
        <url>https://samovar.example/p/11</url>
        <price>2400</price>
        <oldprice>2900</oldprice>
        <currencyId>RUR</currencyId>
        <categoryId>2</categoryId>
        <picture>images/teapot.svg</picture>
        <name>Чайник заварочный</name>
        <vendor>Самовар</vendor>
        <param name="Материал">фарфор</param>
      </offer>
      <offer id="12" available="true">
        <url>https://samovar.example/p/12</url>
        <price>650</price>
        <currencyId>RUR</currencyId>
        <categoryId>3</categoryId>
        <picture>images/mug.svg</picture>
        <name>Кружка эмалированная</name>
        <vendor>Самовар</vendor>
        <param name="Материал">сталь</param>
      </offer>
      <offer id="13" available="false">
        <url>https://samovar.example/p/13</url>
        <price>3900</price>
        <currencyId>RUR</currencyId>
        <categoryId>3</categoryId>
        <picture>images/pan.svg</picture>
        <name>Сковорода чугунная 24 см</name>
        <vendor>Литьё</vendor>
        <param name="Материал">чугун</param>
      </offer>
    </offers>
  </shop>
</yml_catalog>
